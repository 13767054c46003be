"""The Batch API of the fake model server."""

import json

from aiohttp import web

from kgqa_dagster_tests.model_server import Call, ModelServer, error


class BatchServer(ModelServer):
    """Batches stay in progress while `held`. `ending` gives a batch's last status and how many requests it answers."""

    def __init__(self):
        super().__init__()
        self.files, self.batches, self.batched = {}, {}, []
        self.held = False
        self.ending = lambda requests: ("completed", len(requests))
        self.lose_next_creation = False
        self.app.router.add_post("/v1/files", self._upload)
        self.app.router.add_get("/v1/files/{id}/content", self._download)
        self.app.router.add_post("/v1/batches", self._create)
        self.app.router.add_get("/v1/batches", self._list)
        self.app.router.add_get("/v1/batches/{id}", self._retrieve)

    def _keep(self, lines):
        self.files[name := f"file-{len(self.files)}"] = lines
        return name

    async def _upload(self, request):
        form = await request.post()
        assert form["purpose"] == "batch"
        return web.json_response({"id": self._keep([json.loads(line) for line in form["file"].file])})

    async def _download(self, request):
        return web.Response(text="\n".join(map(json.dumps, self.files[request.match_info["id"]])))

    async def _create(self, request):
        batch = await request.json() | {"id": f"batch-{len(self.batches)}", "status": "in_progress"}
        self.batches[batch["id"]] = batch
        self.batched.append(len(self.files[batch["input_file_id"]]))
        lose, self.lose_next_creation = self.lose_next_creation, False
        return error(502, "Bad gateway") if lose else web.json_response(batch)

    async def _list(self, request):
        return web.json_response({"object": "list", "data": [*self.batches.values()][::-1], "has_more": False})

    async def _retrieve(self, request):
        if not (batch := self.batches.get(request.match_info["id"])):
            return error(404, "No such batch")
        if batch["status"] == "in_progress" and not self.held:
            requests = self.files[batch["input_file_id"]]
            batch["status"], answered = self.ending(requests)
            if batch["status"] == "failed":
                batch["errors"] = {"data": [{"code": "token_limit_exceeded"}]}
            else:
                self.calls += (calls := [Call(one["body"]) for one in requests[:answered]])
                results = [
                    {"custom_id": one["custom_id"], "response": {"status_code": 200, "body": call.completion()}}
                    for one, call in zip(requests, calls, strict=False)
                ]
                expired = {"response": None, "error": {"code": "batch_expired"}}
                batch["output_file_id"] = self._keep(results[::-1])
                batch["error_file_id"] = self._keep(
                    [{"custom_id": one["custom_id"], **expired} for one in requests[answered:]]
                )
        return web.json_response(batch)
