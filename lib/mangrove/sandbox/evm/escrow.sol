// The sandbox's stand-in for AuthCaptureEscrow v1.0 and its ERC-3009 collector. It follows their
// recorded behaviour, is not audited, and must never hold real money. It has no `charge` and no
// `refund`, and it hands an ERC-6492 signature to USDC as it is, which refuses it.
//
// `make generated` compiles this into escrow.json. The code is placed without a constructor.
pragma solidity 0.8.30;

address constant ESCROW = 0xBdEA0D1bcC5966192B070Fdf62aB4EF5b4420cff;

struct PaymentInfo {
    address operator;
    address payer;
    address receiver;
    address token;
    uint120 maxAmount;
    uint48 preApprovalExpiry;
    uint48 authorizationExpiry;
    uint48 refundExpiry;
    uint16 minFeeBps;
    uint16 maxFeeBps;
    address feeReceiver;
    uint256 salt;
}

interface Usdc {
    function balanceOf(address holder) external view returns (uint256);
    function transfer(address to, uint256 units) external returns (bool);
    function receiveWithAuthorization(
        address from, address to, uint256 units, uint256 validAfter, uint256 validBefore,
        bytes32 nonce, bytes calldata signature
    ) external;
}

function hashOf(PaymentInfo memory info) view returns (bytes32) {
    bytes32 shape = keccak256(
        "PaymentInfo(address operator,address payer,address receiver,address token,"
        "uint120 maxAmount,uint48 preApprovalExpiry,uint48 authorizationExpiry,"
        "uint48 refundExpiry,uint16 minFeeBps,uint16 maxFeeBps,address feeReceiver,uint256 salt)"
    );
    return keccak256(abi.encode(block.chainid, ESCROW, keccak256(abi.encode(shape, info))));
}

// Holds what is authorised to one operator.
contract Store {
    function pay(Usdc token, address to, uint256 units) external {
        require(msg.sender == ESCROW && token.transfer(to, units));
    }
}

contract Collector {
    error OnlyAuthCaptureEscrow();

    function collectTokens(
        PaymentInfo calldata info, address store, uint256 units, bytes calldata signature
    ) external {
        require(msg.sender == ESCROW, OnlyAuthCaptureEscrow());
        PaymentInfo memory anyPayer = info;
        anyPayer.payer = address(0);
        Usdc token = Usdc(info.token);
        token.receiveWithAuthorization(
            info.payer, address(this), info.maxAmount, 0, info.preApprovalExpiry,
            hashOf(anyPayer), signature
        );
        if (units < info.maxAmount) token.transfer(info.payer, info.maxAmount - units);
        token.transfer(store, units);
    }
}

contract Escrow {
    struct Hold {
        bool hasCollectedPayment;
        uint120 capturableAmount;
        uint120 refundableAmount;
    }

    // Slot 0. The chain keeps wall time, and the sandbox writes here how far its clock is ahead.
    uint256 private secondsAhead;
    mapping(bytes32 => Hold) public paymentState;

    event PaymentAuthorized(
        bytes32 indexed paymentInfoHash, PaymentInfo paymentInfo, uint256 amount,
        address tokenCollector
    );
    event PaymentCaptured(
        bytes32 indexed paymentInfoHash, uint256 amount, uint16 feeBps, address feeReceiver
    );
    event PaymentVoided(bytes32 indexed paymentInfoHash, uint256 amount);
    event PaymentReclaimed(bytes32 indexed paymentInfoHash, uint256 amount);
    event TokenStoreCreated(address indexed operator, address tokenStore);

    error InvalidSender(address sender, address expected);
    error ZeroAmount();
    error AmountOverflow(uint256 amount, uint256 limit);
    error ExceedsMaxAmount(uint256 amount, uint256 maxAmount);
    error AfterPreApprovalExpiry(uint48 timestamp, uint48 expiry);
    error InvalidExpiries(uint48 preApproval, uint48 authorization, uint48 refund);
    error FeeBpsOverflow(uint16 feeBps);
    error InvalidFeeBpsRange(uint16 minFeeBps, uint16 maxFeeBps);
    error PaymentAlreadyCollected(bytes32 paymentInfoHash);
    error FeeBpsOutOfRange(uint16 feeBps, uint16 minFeeBps, uint16 maxFeeBps);
    error ZeroFeeReceiver();
    error InvalidFeeReceiver(address attempted, address expected);
    error AfterAuthorizationExpiry(uint48 timestamp, uint48 expiry);
    error InsufficientAuthorization(
        bytes32 paymentInfoHash, uint256 authorizedAmount, uint256 requestedAmount
    );
    error ZeroAuthorization(bytes32 paymentInfoHash);
    error BeforeAuthorizationExpiry(uint48 timestamp, uint48 expiry);

    function authorize(
        PaymentInfo calldata info, uint256 units, address collector, bytes calldata signature
    ) external {
        _requireSender(info.operator);
        _requireAmount(units);
        require(units <= info.maxAmount, ExceedsMaxAmount(units, info.maxAmount));
        _requireTerms(info);
        bytes32 id = hashOf(info);
        require(!paymentState[id].hasCollectedPayment, PaymentAlreadyCollected(id));
        paymentState[id] = Hold(true, uint120(units), 0);
        emit PaymentAuthorized(id, info, units, collector);

        address store = getTokenStore(info.operator);
        uint256 held = Usdc(info.token).balanceOf(store);
        Collector(collector).collectTokens(info, store, units, signature);
        require(Usdc(info.token).balanceOf(store) == held + units);
    }

    function capture(
        PaymentInfo calldata info, uint256 units, uint16 feeBps, address feeReceiver
    ) external {
        _requireSender(info.operator);
        _requireAmount(units);
        _requireFee(info, feeBps, feeReceiver);
        require(
            _now() < info.authorizationExpiry,
            AfterAuthorizationExpiry(_now(), info.authorizationExpiry)
        );
        bytes32 id = hashOf(info);
        Hold storage hold = paymentState[id];
        require(
            units <= hold.capturableAmount,
            InsufficientAuthorization(id, hold.capturableAmount, units)
        );
        hold.capturableAmount -= uint120(units);
        hold.refundableAmount += uint120(units);
        emit PaymentCaptured(id, units, feeBps, feeReceiver);

        uint256 fee = (units * feeBps) / 10_000;
        _pay(info, feeReceiver, fee);
        _pay(info, info.receiver, units - fee);
    }

    function void(PaymentInfo calldata info) external {
        _requireSender(info.operator);
        (bytes32 id, uint256 rest) = _empty(info);
        emit PaymentVoided(id, rest);
        _pay(info, info.payer, rest);
    }

    function reclaim(PaymentInfo calldata info) external {
        _requireSender(info.payer);
        require(
            _now() >= info.authorizationExpiry,
            BeforeAuthorizationExpiry(_now(), info.authorizationExpiry)
        );
        (bytes32 id, uint256 rest) = _empty(info);
        emit PaymentReclaimed(id, rest);
        _pay(info, info.payer, rest);
    }

    function getHash(PaymentInfo calldata info) external view returns (bytes32) {
        return hashOf(info);
    }

    function getTokenStore(address operator) public pure returns (address) {
        bytes32 code = keccak256(type(Store).creationCode);
        bytes32 place = keccak256(abi.encodePacked(hex"ff", ESCROW, _salt(operator), code));
        return address(uint160(uint256(place)));
    }

    function _now() private view returns (uint48) {
        return uint48(block.timestamp + secondsAhead);
    }

    function _salt(address operator) private pure returns (bytes32) {
        return bytes32(uint256(uint160(operator)));
    }

    function _requireSender(address expected) private view {
        require(msg.sender == expected, InvalidSender(msg.sender, expected));
    }

    function _requireAmount(uint256 units) private pure {
        require(units > 0, ZeroAmount());
        require(units <= type(uint120).max, AmountOverflow(units, type(uint120).max));
    }

    function _requireTerms(PaymentInfo calldata info) private view {
        uint48 first = info.preApprovalExpiry;
        require(_now() < first, AfterPreApprovalExpiry(_now(), first));
        require(
            first <= info.authorizationExpiry && info.authorizationExpiry <= info.refundExpiry,
            InvalidExpiries(first, info.authorizationExpiry, info.refundExpiry)
        );
        require(info.maxFeeBps <= 10_000, FeeBpsOverflow(info.maxFeeBps));
        require(
            info.minFeeBps <= info.maxFeeBps, InvalidFeeBpsRange(info.minFeeBps, info.maxFeeBps)
        );
    }

    function _requireFee(PaymentInfo calldata info, uint16 bps, address receiver) private pure {
        require(
            info.minFeeBps <= bps && bps <= info.maxFeeBps,
            FeeBpsOutOfRange(bps, info.minFeeBps, info.maxFeeBps)
        );
        require(bps == 0 || receiver != address(0), ZeroFeeReceiver());
        require(
            info.feeReceiver == address(0) || info.feeReceiver == receiver,
            InvalidFeeReceiver(receiver, info.feeReceiver)
        );
    }

    function _empty(PaymentInfo calldata info) private returns (bytes32 id, uint256 rest) {
        id = hashOf(info);
        rest = paymentState[id].capturableAmount;
        require(rest > 0, ZeroAuthorization(id));
        paymentState[id].capturableAmount = 0;
    }

    function _pay(PaymentInfo calldata info, address to, uint256 units) private {
        if (units == 0) return;
        address store = getTokenStore(info.operator);
        if (store.code.length == 0) {
            new Store{salt: _salt(info.operator)}();
            emit TokenStoreCreated(info.operator, store);
        }
        Store(store).pay(Usdc(info.token), to, units);
    }
}
