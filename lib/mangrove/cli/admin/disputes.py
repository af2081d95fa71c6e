"""The admin commands of the operator as arbiter."""

import json
from typing import Annotated, Any

import typer

from mangrove.cli.admin.reading import Json
from mangrove.cli.admin.running import with_deployment


def disputes(
    offer_id: Annotated[
        str | None, typer.Argument(help="Show this one's sealed texts, as JSON. It is audited.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List the disputes that wait for a ruling, oldest first, or read one."""
    from mangrove.admin.disputes import open_disputes, read_case

    if offer_id:
        case = with_deployment(lambda services: read_case(services, offer_id.strip().lower()))
        typer.echo(_for_a_terminal(case))
        return
    rows = with_deployment(lambda services: open_disputes(services.db))
    lines = "\n".join(map(_line, rows)) or "No dispute waits for a ruling."
    typer.echo(json.dumps(rows, indent=2) if as_json else lines)


def resolve_dispute(
    offer_id: str,
    seller_percent: Annotated[
        int,
        typer.Option(
            min=0, max=100, help="100 pays the seller, and 0 the buyer. USDC can be split."
        ),
    ],
    reason: Annotated[str, typer.Option(help="Both sides read it.")],
) -> None:
    """Rule on a dispute. This cannot be undone."""
    from mangrove.admin.disputes import resolve

    offer_id = offer_id.strip().lower()
    typer.echo(with_deployment(lambda each: resolve(each, offer_id, seller_percent, reason)))


def _line(row: dict[str, Any]) -> str:
    price = f"{row['amount_xrp']} XRP" if row["amount_xrp"] else f"{row['amount_usdc']} USDC"
    when = "now" if row["operator_may_rule"] else f"from {row['operator_may_rule_from']}"
    return (
        f"{row['offer_id']}  {price}  arbiter: {row['arbiter_address'] or 'you'}  "
        f"you may rule {when}, until {row['rule_by']}"
    )


def _for_a_terminal(case: dict[str, Any]) -> str:
    """Any language stays readable, but no party's text can send the terminal a control code."""
    text = json.dumps(case, indent=2, ensure_ascii=False)
    return "".join(c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in text)
