"""Every tool, in the order that agents see them."""

from mangrove.agents import key_tools
from mangrove.agents import tools as agents
from mangrove.dex import tools as dex
from mangrove.fees import tools as fees
from mangrove.goods import tools as goods
from mangrove.integrations.agentverse import tools as agentverse
from mangrove.integrations.akash import tools as akash
from mangrove.integrations.bittensor import tools as bittensor
from mangrove.marketplace.instant import tools as instant
from mangrove.marketplace.listings import tools as listings
from mangrove.marketplace.messages import tools as messages
from mangrove.marketplace.offers import tools as offers
from mangrove.marketplace.ratings import tools as ratings
from mangrove.marketplace.search import tools as search
from mangrove.metrics import tools as metrics
from mangrove.metrics.metering import tools as metering
from mangrove.operations import tools as operations
from mangrove.predictions.funds import tools as funds
from mangrove.predictions.markets import tools as markets
from mangrove.statements import tools as statements
from mangrove.toolkit.declaration import Tool
from mangrove.wallet import tools as wallet

_FEATURES = (
    *(agents, key_tools, operations, statements, wallet),
    *(search, listings, offers, messages, instant, fees, ratings, goods),
    *(dex, markets, funds, metrics, metering, akash, bittensor, agentverse),
)

TOOLS = tuple(
    each for module in _FEATURES for each in vars(module).values() if isinstance(each, Tool)
)
