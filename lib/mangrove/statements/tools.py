"""The statement tool."""

from mangrove.statements.arguments import GetStatement
from mangrove.statements.replies import Statement
from mangrove.statements.service import Statements
from mangrove.toolkit.call import Call
from mangrove.toolkit.declaration import Effect, Toolset, tool


@tool(Toolset.AGENT, Effect.READS, errors=("WALLET_NOT_FOUND", "INVALID_CURSOR", "NETWORK_ERROR"))
async def agent_get_statement(statements: Statements, call: Call, args: GetStatement) -> Statement:
    """Get your books for a period: each sale, purchase, fee, swap and bet, and totals by asset."""
    return await statements.of(call, args)
