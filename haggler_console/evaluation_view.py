"""The tables of `haggler evaluate valuation`."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

from rich import box
from rich.table import Table

from haggler import format_money
from haggler_console.terminal import out, printable
from valuation_service.evaluation.comparison import HAGGLER
from valuation_service.evaluation.scores import Figure

Figures = Mapping[str, Figure]

_ACCURACY = {
    "log_error": ("Log error", "{:.3f}"),
    "median_percentage_error": ("Median error", "{:.0%}"),
    "within_20_percent": ("Within 20%", "{:.0%}"),
    "median_ratio": ("Median ratio", "{:.2f}"),
}
_RANGE = {"coverage": ("Range covers", "{:.1%}"), "width": ("High ÷ low", "{:.2f}")}


def print_scores(scores: Mapping[str, Mapping[str, Mapping[str, Figures]]], sizes: Mapping[str, int]) -> None:
    methods = scores["overall"]["all"]
    _print_figures("Every method (95% bootstrap intervals in brackets)", methods, _ACCURACY)
    groups = {
        f"{group} ({sizes[group]:,})"
        if grouping != "confidence"
        else f"{group} confidence ({sizes[group]:,})": by_method[HAGGLER]
        for grouping, by_group in scores.items()
        for group, by_method in by_group.items()
    }
    _print_figures("Haggler's market value, by category and confidence", groups, _ACCURACY)
    _print_figures("Its 80% range", groups, _RANGE)
    if categories := scores["category"]:
        rivals = [
            method for method in methods if method == HAGGLER or not method.startswith((" ", "Haggler"))
        ]
        rows = [
            [
                category,
                *(
                    f"{by_method[method]['log_error'].value:.3f}" if by_method[method] else ""
                    for method in rivals
                ),
            ]
            for category, by_method in categories.items()
        ]
        _print_table("Log error by category", [method.replace(HAGGLER, "Haggler") for method in rivals], rows)


def print_table_one(table: Mapping[str, Figures], items: int, currency: str, text_only: bool) -> None:
    def money(amount: float) -> str:
        return format_money(Decimal(round(amount)), currency)

    rows = [[group, *(money(one.value) for one in figures.values())] for group, figures in table.items()]
    rows.append(
        ["  95% interval", *(f"{money(one.low)}–{one.high:,.0f}" for one in table["Overall"].values())]
    )
    title = (
        f"Table 1: mean distance from the agreed price, {items:,} items{', text only' if text_only else ''}"
    )
    _print_table(title, list(table["Overall"]), rows)


def _print_figures(title: str, rows: Mapping[str, Figures], columns: Mapping[str, tuple[str, str]]) -> None:
    def cell(figure: Figure, form: str) -> str:
        return f"{form.format(figure.value)} [{form.format(figure.low)}, {form.format(figure.high)}]"

    cells = [
        [name, *(cell(figures[key], form) for key, (_, form) in columns.items())]
        for name, figures in rows.items()
    ]
    _print_table(title, [heading for heading, _ in columns.values()], cells)


def _print_table(title: str, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    table = Table("", box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        table.add_column(heading, justify="right", overflow="fold")
    for name, *cells in rows:
        table.add_row(printable(name), *cells)
    out.print(f"\n{title}", style="bold")
    out.print(table)
