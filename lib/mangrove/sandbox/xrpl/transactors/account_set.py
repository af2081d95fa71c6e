from mangrove.sandbox.xrpl.errors import require
from mangrove.sandbox.xrpl.ledger import directory, keys
from mangrove.sandbox.xrpl.ledger.accounts import BASE_FEE_DROPS, AccountFlag, has_flag, set_flag
from mangrove.sandbox.xrpl.ledger.view import Json, View
from mangrove.sandbox.xrpl.signatures import is_public_key
from mangrove.sandbox.xrpl.transaction import Transaction
from mangrove.sandbox.xrpl.transactors.base import Context, Transactor

_FLAG_BY_NUMBER = {
    1: AccountFlag.REQUIRE_DESTINATION_TAG,
    2: AccountFlag.REQUIRE_AUTHORIZATION,
    3: AccountFlag.DISALLOW_INCOMING_XRP,
    4: AccountFlag.DISABLE_MASTER_KEY,
    6: AccountFlag.NO_FREEZE,
    7: AccountFlag.GLOBAL_FREEZE,
    8: AccountFlag.DEFAULT_RIPPLE,
    9: AccountFlag.DEPOSIT_AUTH,
    12: AccountFlag.DISALLOW_INCOMING_NFTOKEN_OFFER,
    13: AccountFlag.DISALLOW_INCOMING_CHECK,
    14: AccountFlag.DISALLOW_INCOMING_PAY_CHAN,
    15: AccountFlag.DISALLOW_INCOMING_TRUSTLINE,
    16: AccountFlag.ALLOW_TRUST_LINE_CLAWBACK,
    17: AccountFlag.ALLOW_TRUST_LINE_LOCKING,
}
_TRACK_TRANSACTION_ID = 5
_AUTHORIZED_MINTER = 10
# The older spelling, in the transaction's own Flags: one bit sets, and the next one clears.
_SETTING_BITS = {
    AccountFlag.REQUIRE_DESTINATION_TAG: 0x01_0000,
    AccountFlag.REQUIRE_AUTHORIZATION: 0x04_0000,
    AccountFlag.DISALLOW_INCOMING_XRP: 0x10_0000,
}
_PERMANENT = {AccountFlag.NO_FREEZE, AccountFlag.ALLOW_TRUST_LINE_CLAWBACK}
_NO_TRANSFER_FEE = 1_000_000_000
_MAX_DOMAIN_BYTES = 256
# Each setting, with the values that remove it from the account.
_SETTINGS: dict[str, tuple[object, ...]] = {
    "Domain": ("",),
    "MessageKey": ("",),
    "EmailHash": ("", "0" * 32),
    "WalletLocator": (keys.ZERO_HASH,),
    "TransferRate": (0, _NO_TRANSFER_FEE),
    "TickSize": (0, 15),
}


class AccountSet(Transactor):
    optional = ("SetFlag", "ClearFlag", "NFTokenMinter", "WalletSize", *_SETTINGS)
    allowed_flags = 0x3F_0000

    def check(self, fields: Json) -> None:
        set_number, clear_number = fields.get("SetFlag", 0), fields.get("ClearFlag", 0)
        require(not set_number or set_number != clear_number, "temINVALID_FLAG")
        setting, clearing = _requested_flags(fields)
        require(not setting & clearing, "temINVALID_FLAG")
        rate = fields.get("TransferRate", 0)
        require(
            not rate or _NO_TRANSFER_FEE <= rate <= 2 * _NO_TRANSFER_FEE, "temBAD_TRANSFER_RATE"
        )
        tick_size = fields.get("TickSize", 0)
        require(not tick_size or 3 <= tick_size <= 15, "temBAD_TICK_SIZE")
        message_key = bytes.fromhex(fields.get("MessageKey", ""))
        require(not message_key or is_public_key(message_key), "telBAD_PUBLIC_KEY")
        require(len(fields.get("Domain", "")) <= 2 * _MAX_DOMAIN_BYTES, "telBAD_DOMAIN")
        require(set_number != _AUTHORIZED_MINTER or "NFTokenMinter" in fields, "temMALFORMED")
        require(clear_number != _AUTHORIZED_MINTER or "NFTokenMinter" not in fields, "temMALFORMED")

    def apply(self, context: Context) -> None:
        setting, clearing = _requested_flags(context.fields)
        _require_may_set(context, setting)
        if AccountFlag.NO_FREEZE in setting or has_flag(context.root, AccountFlag.NO_FREEZE):
            clearing.discard(AccountFlag.GLOBAL_FREEZE)
        for flag in setting | (clearing - _PERMANENT):
            set_flag(context.view, context.account, flag, on=flag in setting)
        context.view.update(keys.account(context.account), **_changed_settings(context))


def _requested_flags(fields: Json) -> tuple[set[AccountFlag], set[AccountFlag]]:
    bits = fields.get("Flags", 0)
    setting = {flag for flag, bit in _SETTING_BITS.items() if bits & bit}
    clearing = {flag for flag, bit in _SETTING_BITS.items() if bits & bit << 1}
    for chosen, name in ((setting, "SetFlag"), (clearing, "ClearFlag")):
        if fields.get(name) in _FLAG_BY_NUMBER:
            chosen.add(_FLAG_BY_NUMBER[fields[name]])
    return setting, clearing


def _require_may_set(context: Context, setting: set[AccountFlag]) -> None:
    root = context.root
    by_master = context.transaction.signer == context.account
    master_disabled = has_flag(root, AccountFlag.DISABLE_MASTER_KEY)
    owns_nothing = directory.is_empty(context.before.get, context.account)
    if AccountFlag.REQUIRE_AUTHORIZATION in setting:
        require(owns_nothing or has_flag(root, AccountFlag.REQUIRE_AUTHORIZATION), "tecOWNERS")
    if AccountFlag.ALLOW_TRUST_LINE_CLAWBACK in setting:
        require(not has_flag(root, AccountFlag.NO_FREEZE), "tecNO_PERMISSION")
        require(owns_nothing, "tecOWNERS")
    if AccountFlag.NO_FREEZE in setting:
        require(not has_flag(root, AccountFlag.ALLOW_TRUST_LINE_CLAWBACK), "tecNO_PERMISSION")
        require(by_master or master_disabled, "tecNEED_MASTER_KEY")
    if AccountFlag.DISABLE_MASTER_KEY in setting and not master_disabled:
        require(by_master, "tecNEED_MASTER_KEY")
        require("RegularKey" in root, "tecNO_ALTERNATIVE_KEY")


def _changed_settings(context: Context) -> Json:
    fields = context.fields
    changed = {
        name: None if fields[name] in removing else fields[name]
        for name, removing in _SETTINGS.items()
        if name in fields
    }
    for number, name, value in (
        (_TRACK_TRANSACTION_ID, "AccountTxnID", context.root.get("AccountTxnID", keys.ZERO_HASH)),
        (_AUTHORIZED_MINTER, "NFTokenMinter", fields.get("NFTokenMinter")),
    ):
        if fields.get("SetFlag") == number:
            changed[name] = value
        if fields.get("ClearFlag") == number:
            changed[name] = None
    return changed


class SetRegularKey(Transactor):
    optional = ("RegularKey",)

    def base_fee_drops(self, transaction: Transaction, view: View) -> int:
        """The master key gets one free reset, for when a thief has emptied the account."""
        root = view.get(keys.account(transaction.account))
        by_master = (
            transaction.fields["SigningPubKey"] and transaction.signer == transaction.account
        )
        if root and by_master and not has_flag(root, AccountFlag.PASSWORD_SPENT):
            return 0
        return BASE_FEE_DROPS

    def check(self, fields: Json) -> None:
        require(fields.get("RegularKey") != fields["Account"], "temBAD_REGKEY")

    def apply(self, context: Context) -> None:
        regular_key = context.fields.get("RegularKey")
        if has_flag(context.root, AccountFlag.DISABLE_MASTER_KEY):
            require(regular_key, "tecNO_ALTERNATIVE_KEY")
        if self.base_fee_drops(context.transaction, context.before) == 0:
            set_flag(context.view, context.account, AccountFlag.PASSWORD_SPENT, on=True)
        context.view.update(keys.account(context.account), RegularKey=regular_key)
