"""`rangelab locate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from explorer.arguments import OutOption, check_outputs
from explorer.progress import note, progress_bar
from explorer.writing import to_csv, write


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


_COLUMNS = "Name every column in order (time,-,range,anchor), or pick some by name or number (range=dist,fix=2)."


def locate(
    ranges: Annotated[list[Path], typer.Argument(metavar="RANGES...", help="CSV, TSV, xlsx or Qorvo les files.")],
    anchors: Annotated[Path | None, _option("FILE", "anchor,x,y[,z] or anchor,lat,lon, unless on every row.")] = None,
    height: Annotated[float | None, _option("Z", "The tag's height in metres, on the anchors' z axis.")] = None,
    unit: Annotated[str | None, _option("mm", "Of ranges whose header states none: m, dm, cm, mm, km, ft, in.")] = None,
    columns: Annotated[str | None, _option("LIST", _COLUMNS)] = None,
    method: Annotated[str, _option("M", "bayes (the default), ls, mm, tau, em, jmap-ml or vbl.")] = "bayes",
    truth: Annotated[Path | None, _option("FILE", "True positions, by fix or time. They only score.")] = None,
    out: OutOption = None,
    links_out: Annotated[Path | None, _option("FILE", "Also write each link's residual and blocked chance.")] = None,
    anchors_out: Annotated[Path | None, _option("FILE", "Also write each anchor's diagnosis.")] = None,
    anchor_unit: Annotated[str | None, _option("UNIT", "Of coordinates whose header states none.")] = None,
    anchor_columns: Annotated[str | None, _option("LIST", "As --columns, for the anchors' file.")] = None,
    truth_columns: Annotated[str | None, _option("LIST", "As --columns, for the truth's file.")] = None,
    decimal: Annotated[str | None, _option("MARK", "'.' or ',': settles 1.234 and 1,234.")] = None,
    gap: Annotated[float | None, _option("SECONDS", "A longer pause starts a fix. Found if not given.")] = None,
    missing: Annotated[list[float] | None, _option("VALUE", "A further failure code. Repeatable.")] = None,
    ignore: Annotated[list[str] | None, _option("ANCHOR", "Leave this anchor's ranges out. Repeatable.")] = None,
    sheet: Annotated[str | None, _option("NAME", "A workbook's sheet, if several look alike.")] = None,
) -> None:
    """Locate each fix of a measured log, as a CSV table. The site's errors are learned from the log itself."""
    from engine import logs
    from engine.logs.results import describe_anchors, describe_score, describe_solution

    check_outputs(out, links_out, anchors_out, inputs=[*ranges, anchors, truth])
    log = logs.read_log(
        ranges, anchors, unit=unit, anchor_unit=anchor_unit, columns=columns, anchor_columns=anchor_columns,
        truth_columns=truth_columns, decimal=decimal, gap=gap, missing=missing or (), ignore=ignore or (), sheet=sheet,
    )  # fmt: skip
    survey = logs.read_truth(truth, log) if truth else None
    note("\n".join([*log.notes, *(survey.notes if survey else [])]))

    count = len(log.fix_names)
    with progress_bar("Locating") as report:
        solution = logs.locate_log(log, method, height, lambda share: report(round(share * count), count))
        report(count, count)
    score = None
    if survey:
        with progress_bar("Scoring") as report:
            score = logs.score(solution, survey, lambda share: report(round(share * count), count))
            report(count, count)

    write(to_csv(logs.fix_table(log, solution, score)), out)
    if links_out:
        write(to_csv(logs.link_table(log, solution)), links_out)
    note("\n".join(describe_solution(log, solution)))
    diagnosis = logs.anchor_table(log, solution)
    if anchors_out:
        write(to_csv(diagnosis), anchors_out)
    note("\n".join(describe_anchors(diagnosis)))
    if score:
        note(describe_score(score))
