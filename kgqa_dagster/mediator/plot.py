"""The learning curve, as SVG."""

import numpy as np

from kgqa_dagster.mediator.simulation import Run

LEFT, TOP, WIDTH, HEIGHT = 60, 40, 600, 300
WINDOW = 100


def learning_curve(runs: list[Run], policy: str) -> str:
    """MRR over a moving window: the mean of the seeds, their range, and the held-out MRR as a dashed line."""
    ranks = np.array([run.ranks for run in runs])
    count = ranks.shape[1]
    window = min(WINDOW, max(count // 10, 1))
    ends = np.unique(np.linspace(window, count, 200).astype(int))
    curves = np.array([ranks[:, end - window : end].mean(axis=1) for end in ends])
    held_out = float(np.mean([run.held_out for run in runs]))

    def points(xs: np.ndarray, ys: np.ndarray) -> str:
        return " ".join(f"{LEFT + WIDTH * x / count:.1f},{height(y):.1f}" for x, y in zip(xs, ys, strict=True))

    def height(mrr: float) -> float:
        return TOP + HEIGHT * (1 - mrr)

    def rule(mrr: float, style: str) -> str:
        return f'<path d="M{LEFT} {height(mrr):.1f}h{WIDTH}" {style}/>'

    def label(x: float, y: float, text: str, anchor: str = "middle") -> str:
        return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{text}</text>'

    title = f"{policy}: MRR over the last {window} interactions, mean and range of {len(runs)} seeds"
    band = f"{points(ends, curves.min(axis=1))} {points(ends[::-1], curves.max(axis=1)[::-1])}"
    shapes = [
        f'<title>{title}</title><rect width="100%" height="100%" fill="white"/>',
        label(LEFT + WIDTH / 2, TOP - 18, title),
        *(rule(i / 5, 'stroke="#ddd"') + label(LEFT - 8, height(i / 5) + 4, f"{i / 5:.1f}", "end") for i in range(6)),
        *(label(LEFT + WIDTH * i / 4, TOP + HEIGHT + 20, f"{count * i / 4:,.0f}") for i in range(5)),
        label(LEFT + WIDTH / 2, TOP + HEIGHT + 42, "interactions"),
        f'<polygon points="{band}" fill="#0072b2" opacity="0.2"/>',
        f'<polyline points="{points(ends, curves.mean(axis=1))}" fill="none" stroke="#0072b2" stroke-width="2"/>',
        rule(held_out, 'stroke="#d55e00" stroke-width="2" stroke-dasharray="6 4"'),
        label(LEFT + WIDTH + 8, height(held_out) + 4, f"held out {held_out:.2f}", "start"),
    ]
    box = f"0 0 {LEFT + WIDTH + 110} {TOP + HEIGHT + 55}"
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{box}" font-family="sans-serif" font-size="13">'
    return "\n".join([opening, *shapes, "</svg>\n"])
