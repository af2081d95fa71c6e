- tool: wallet_create
  by: sender
  arguments: {}
  reply:
    address: <address>
    balances:
    - {chain: xrpl, symbol: XRP, asset: XRP, balance: 100.0, exact_balance: '100'}
    how_to_get_funds: <text>
    balance_xrp: 100.0
    reserve_xrp: 1.0
    available_xrp: 99.0
    tokens: []
    tokens_complete: true
    is_funded: true
    network: testnet
    seed: <seed>
    warning: Store your seed securely. Mangrove will NEVER store or retrieve it.
    next_actions: []
    sandbox: true

- tool: wallet_send
  by: sender
  arguments:
    sender_address: <address>
    sender_seed: <seed>
    destination: <payee_address>
    amount_xrp: 2.5
    idempotency_key: invoice-17
  reply:
    operation: {operation_id: <id>, state: done}
    unsigned_transactions: null
    next_actions: []
    tx_hash: <hash>
    status: tesSUCCESS
    chain: xrpl
    asset: XRP
    amount: 2.5
    amount_xrp: 2.5
    fee_xrp: 1.2e-05
    from: <address>
    to: <payee_address>
    new_balance_xrp: 97.499988
    network: testnet
    sandbox: true

- tool: wallet_balance
  by: sender
  arguments: {address: <address>}
  reply:
    address: <address>
    balances:
    - {chain: xrpl, symbol: XRP, asset: XRP, balance: 97.499988, exact_balance: '97.499988'}
    how_to_get_funds: <text>
    balance_xrp: 97.499988
    reserve_xrp: 1.0
    available_xrp: 96.499988
    tokens: []
    tokens_complete: true
    is_funded: true
    network: testnet
    sandbox: true

- tool: wallet_transactions
  by: sender
  arguments: {address: <address>, limit: 1}
  reply:
    address: <address>
    transactions:
    - tx_hash: <hash>
      tx_type: Payment
      from_address: <address>
      to_address: <payee_address>
      amount_xrp: 2.5
      effect: paid
      balance_change_xrp: -2.500012
      status: tesSUCCESS
      timestamp: <time>
      fee_xrp: 1.2e-05
    total_count: 1
    network: testnet
    sandbox: true

- tool: wallet_send
  by: payee
  in_docs: false
  arguments: {sender_address: <payee_address>, destination: <address>, amount_xrp: 1}
  reply:
    operation: {operation_id: <operation_id>}
    unsigned_transactions: [<unsigned_transaction>]

- tool: wallet_submit_signed
  by: payee
  arguments:
    operation_id: <operation_id>
    signed_transactions: [<signed_transaction>]
  reply:
    operation: {operation_id: <operation_id>, state: done}
    unsigned_transactions: null
    next_actions: []
    tx_hash: <hash>
    status: tesSUCCESS
    chain: xrpl
    asset: XRP
    amount: 1.0
    amount_xrp: 1.0
    fee_xrp: 1.2e-05
    from: <payee_address>
    to: <address>
    new_balance_xrp: 101.499988
    network: testnet
    sandbox: true

- tool: wallet_link
  by: payee
  arguments: {address: <address>, wallet_seed: <seed>}
  reply:
    address: <address>
    network: testnet
    linked: true
    challenge: null
    expires_at: null
    next_actions: []
    sandbox: true
