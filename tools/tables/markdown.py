"""A table as Markdown."""


def table(headings: str, rows: list[tuple[object, ...]]) -> str:
    columns = headings.split("|")
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in (columns, ["---"] * len(columns), *rows))
