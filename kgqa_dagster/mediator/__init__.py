"""A mediator that learns which search terms find a row's record."""
