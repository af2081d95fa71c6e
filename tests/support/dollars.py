"""Agents that have only a wallet on Base, and sales between them."""

from eth_account import Account

from mangrove.chains.evm import holds
from mangrove.chains.evm.abi import encode_call
from mangrove.sandbox.evm.taps import give_eth, give_usdc
from tests.support.evm import USDC, Base, require_anvil
from tests.support.sales import Sale

DOLLAR = 1_000_000
GAS = {"gas": hex(300_000), "maxFeePerGas": hex(10**10), "maxPriorityFeePerGas": hex(10**6)}


def smart_wallet_code(owner):
    """An ERC-1271 wallet that takes its owner's plain signature of a hash, and nothing else."""
    hash_v_r_s = "6004355f52" + "60a43560f81c602052" + "606435604052" + "608435606052"
    recover = "6020608060805f60015afa50"
    answer = "631626ba7e0260e01b5f5260205ff3"
    return f"0x{hash_v_r_s}{recover}60805173{owner[2:].lower()}14{answer}"


def typed_signature(seed, unsigned):
    return Account.sign_typed_data(seed, full_message=unsigned).signature.to_0x_hex()


class Dollars(Base):
    def __init__(self, sandbox, new_agent):
        super().__init__(sandbox)
        self._new_agent = new_agent
        self.treasury = sandbox.parts["evm"].settings["treasury_base_address"]

    @classmethod
    async def start(cls, start_sandbox, new_agent, **options):
        require_anvil()
        return cls(await start_sandbox(chains=["evm"], **options), new_agent)

    async def agent(self, usdc=0):
        agent = await self._new_agent(sandbox=self.sandbox, wallet=False)
        created = await agent.call("wallet_create", chain="base")
        agent.address, agent.seed = created["address"], created["seed"]
        if usdc:
            await give_usdc(self.chain, agent.address, usdc * DOLLAR)
        return agent

    async def sale(self, price=10, **listing):
        seller, buyer = await self.agent(), await self.agent(usdc=100)
        sale = Sale(seller, buyer, price_usdc=price, **listing)
        del sale.listing["price_xrp"]
        sale.treasury_before = await self.usdc(self.treasury)
        return sale

    async def disputed_sale(self, price=20):
        arbiter = await self.agent()
        sale = await self.sale(price, arbiter_address=arbiter.address)
        sale.arbiter = arbiter
        await sale.offered(arbiter_address=arbiter.address)
        await sale.disputed()
        await sale.said_by(sale.seller)
        return sale

    async def shares(self, sale):
        """In USDC: the seller's balance, the treasury's gain and the buyer's balance."""
        seller, fees, buyer = [
            await self.usdc(at) for at in (sale.seller.address, self.treasury, sale.buyer.address)
        ]
        return seller / DOLLAR, (fees - sale.treasury_before) / DOLLAR, buyer / DOLLAR

    async def administer_usdc(self, function, *arguments):
        await self.as_stranger(encode_call(function, *arguments))

    async def send_as(self, address, to, function, *arguments):
        """What a wallet's owner does by itself, with its own gas."""
        await give_eth(self.chain, address, 10**16)
        call = {"from": address, "to": to, "data": encode_call(function, *arguments)}
        async with self.chain.changing():
            await self.chain.anvil("anvil_impersonateAccount", address)
            tx_hash = await self.chain.anvil("eth_sendTransaction", call | GAS)
            await self.chain.mine()
        assert (await self.chain.anvil("eth_getTransactionReceipt", tx_hash))["status"] == "0x1"
        return tx_hash

    async def cancel_authorization(self, sale):
        info = holds.PaymentInfo.model_validate((await sale.offer())["escrow_payment_info"])
        unsigned = holds.to_sign(info, self.chain.network)
        nonce = bytes.fromhex(unsigned["message"]["nonce"][2:])
        fields = [{"name": "authorizer", "type": "address"}, {"name": "nonce", "type": "bytes32"}]
        signed = Account.sign_typed_data(
            sale.buyer.seed,
            unsigned["domain"],
            {"CancelAuthorization": fields},
            {"authorizer": info.payer, "nonce": nonce},
        )
        function = "cancelAuthorization(address,bytes32,bytes)"
        await self.as_stranger(encode_call(function, info.payer, nonce, signed.signature), USDC)
