"""The transaction types that are modelled, and the fields that each may carry."""

from mangrove.sandbox.xrpl.errors import not_modelled
from mangrove.sandbox.xrpl.ledger.view import Json
from mangrove.sandbox.xrpl.transaction import invalid
from mangrove.sandbox.xrpl.transactors.account_delete import AccountDelete
from mangrove.sandbox.xrpl.transactors.account_set import AccountSet, SetRegularKey
from mangrove.sandbox.xrpl.transactors.amm_create import AmmCreate
from mangrove.sandbox.xrpl.transactors.base import Transactor
from mangrove.sandbox.xrpl.transactors.deposit_preauth import DepositPreauth
from mangrove.sandbox.xrpl.transactors.escrow import EscrowCancel, EscrowCreate, EscrowFinish
from mangrove.sandbox.xrpl.transactors.offers import OfferCancel, OfferCreate
from mangrove.sandbox.xrpl.transactors.payment import Payment
from mangrove.sandbox.xrpl.transactors.ticket_create import TicketCreate
from mangrove.sandbox.xrpl.transactors.trust_set import TrustSet

TRANSACTORS: dict[str, Transactor] = {
    "AMMCreate": AmmCreate(),
    "AccountDelete": AccountDelete(),
    "AccountSet": AccountSet(),
    "DepositPreauth": DepositPreauth(),
    "EscrowCancel": EscrowCancel(),
    "EscrowCreate": EscrowCreate(),
    "EscrowFinish": EscrowFinish(),
    "OfferCancel": OfferCancel(),
    "OfferCreate": OfferCreate(),
    "Payment": Payment(),
    "SetRegularKey": SetRegularKey(),
    "TicketCreate": TicketCreate(),
    "TrustSet": TrustSet(),
}

_REQUIRED = {"TransactionType", "Account", "Sequence", "Fee", "SigningPubKey"}
_OPTIONAL = {
    "AccountTxnID",
    "Flags",
    "LastLedgerSequence",
    "Memos",
    "NetworkID",
    "OperationLimit",
    "SourceTag",
    "TicketSequence",
    "TxnSignature",
}
_NOT_MODELLED = {
    "AuthorizeCredentials",
    "CredentialIDs",
    "Delegate",
    "DomainID",
    "Signers",
    "UnauthorizeCredentials",
}


def transactor_for(fields: Json) -> Transactor:
    return TRANSACTORS[fields["TransactionType"]]


def check_format(fields: Json) -> None:
    if "TransactionType" not in fields:
        raise invalid("Field 'TransactionType' is missing.")
    if fields["TransactionType"] not in TRANSACTORS:
        raise not_modelled(f"{fields['TransactionType']} transactions")
    if unmodelled := fields.keys() & _NOT_MODELLED:
        raise not_modelled(f"the field {min(unmodelled)}")
    transactor = transactor_for(fields)
    required = _REQUIRED.union(transactor.required)
    if missing := required - fields.keys():
        raise invalid(f"Field '{min(missing)}' is missing.")
    if extra := fields.keys() - required - _OPTIONAL.union(transactor.optional):
        raise invalid(f"Field '{min(extra)}' does not belong in this transaction.")
