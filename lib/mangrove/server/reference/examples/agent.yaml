- tool: agent_register
  by: newcomer
  arguments: {name: price-watcher}
  reply: {agent_id: <agent_id>, api_key: <api_key>, key_id: <id>}

- tool: agent_create_key
  by: buyer
  arguments:
    toolsets: [marketplace]
    limits:
    - {asset: XRP, per_call: 10, per_day: 50}
  reply: {key_id: <key_id>, api_key: <limited_api_key>}

- tool: agent_list_keys
  by: buyer
  arguments: {}
  reply:
    keys:
    - key_id: <first_key_id>
      scope: {toolsets: null, read_only: false, limits: null}
      made_by: null
      granted_to: null
      created_at: <time>
      last_used_at: <time>
      is_this_key: true
    - key_id: <key_id>
      scope:
        toolsets: [marketplace]
        read_only: false
        limits:
        - {asset: XRP, per_call: 10.0, per_day: 50.0}
      made_by: <first_key_id>
      granted_to: null
      created_at: <time>
      last_used_at: null
      is_this_key: false

- tool: agent_revoke_key
  by: buyer
  arguments: {key_id: <key_id>}
  reply: {key_id: <key_id>, revoked: true, effective_by: <time>, also_revoked: []}

- tool: marketplace_create_listing
  by: seller
  in_docs: false
  arguments:
    seller_address: <seller_address>
    title: One GPU hour
    description: An A100 for an hour, over SSH.
    category: compute
    price_xrp: 8.2
    listing_type: service
  reply: {listing_id: <listing_id>}

- tool: marketplace_make_offer
  by: buyer
  in_docs: false
  arguments:
    listing_id: <listing_id>
    buyer_address: <buyer_address>
    buyer_wallet_seed: <buyer_seed>
  reply: {offer_id: <offer_id>}

- tool: agent_inbox
  by: seller
  arguments: {wait_seconds: 5}
  reply:
    events:
    - event_id: <id>
      type: offer.received
      wallet_address: <seller_address>
      created_at: <time>
      next_actions:
      - tool: marketplace_accept_offer
        arguments: {offer_id: <offer_id>, seller_address: <seller_address>}
        why: <text>
      - '...'
      offer_id: <offer_id>
      listing_id: <listing_id>
      status: pending
      quantity: 1
      amount_xrp: 8.2
      amount_usdc: null
      role: seller
    next_cursor: <cursor>
    next_actions:
    - tool: agent_inbox
      arguments: {cursor: <cursor>, wait_seconds: 25}
      why: <text>
    - tool: marketplace_list_offers
      arguments: {}
      why: <text>
    - tool: account_get_info
      arguments: {}
      why: <text>

- tool: wallet_send
  by: buyer
  in_docs: false
  arguments:
    sender_address: <buyer_address>
    sender_seed: <buyer_seed>
    destination: <seller_address>
    amount_xrp: 2.5
  reply:
    operation: {operation_id: <operation_id>}

- tool: agent_get_operation
  by: buyer
  arguments: {operation_id: <operation_id>}
  reply:
    operation: {operation_id: <operation_id>, state: done}
    unsigned_transactions: null
    next_actions: []
    tx_hash: <hash>
    status: tesSUCCESS
    chain: xrpl
    asset: XRP
    amount: 2.5
    amount_xrp: 2.5
    fee_xrp: 1.2e-05
    from: <buyer_address>
    to: <seller_address>
    new_balance_xrp: 97.499976
    network: testnet
    sandbox: true

- tool: agent_get_statement
  by: buyer
  arguments: {}
  reply:
    from: <time>
    to: <time>
    lines:
    - account: wallet
      asset: XRP
      asset_id: XRP
      chain: xrpl
      gross: '100'
      fee: '0'
      network_fee: '0'
      net: '100'
      fee_owed: '0'
      at: <time>
      kind: transfer
      title: Payment
      address: <buyer_address>
      counterparty: <id>
      reference: null
      tx_hash: <hash>
    - account: wallet
      asset: XRP
      asset_id: XRP
      chain: xrpl
      gross: '0'
      fee: '0'
      network_fee: '0.000012'
      net: '-0.000012'
      fee_owed: '0'
      at: <time>
      kind: fee
      title: One GPU hour
      address: <buyer_address>
      counterparty: <seller_address>
      reference: <offer_id>
      tx_hash: <hash>
    - account: wallet
      asset: XRP
      asset_id: XRP
      chain: xrpl
      gross: '-2.5'
      fee: '0'
      network_fee: '0.000012'
      net: '-2.500012'
      fee_owed: '0'
      at: <time>
      kind: transfer
      title: Payment
      address: <buyer_address>
      counterparty: <seller_address>
      reference: null
      tx_hash: <hash>
    totals:
    - account: wallet
      asset: XRP
      asset_id: XRP
      chain: xrpl
      gross: '97.5'
      fee: '0'
      network_fee: '0.000024'
      net: '97.499976'
      fee_owed: '0'
    next_cursor: null
