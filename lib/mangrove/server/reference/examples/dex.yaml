- tool: dex_supported_venues
  by: trader
  arguments: {}
  reply:
    venues:
    - id: xpmarket
      name: XPMarket
      chain: xrpl
      chains: [xrpl]
      status: active
      status_reason: null
      supported_pairs_count: 4
      fee_percent: 0.2
      base_url: null
    - '...'

- tool: dex_supported_pairs
  by: trader
  arguments: {venue_id: xpmarket, base_token: XRP, quote_token: RLUSD}
  reply:
    venue_id: xpmarket
    pairs:
    - venue_id: xpmarket
      chain: xrpl
      base_token: XRP
      quote_token: RLUSD
      base_asset: XRP
      quote_asset: <usd_asset>
      base_currency_code: XRP
      base_issuer: null
      min_amount: 1.0e-06
      max_amount: <number>
      is_active: true
    total_count: 1

- tool: dex_get_quote
  by: trader
  arguments: {input_token: XRP, output_token: RLUSD, amount: 10, venue_id: xpmarket}
  reply:
    best_quote:
      quote_id: <quote_id>
      venue_id: xpmarket
      chain: xrpl
      input_token: XRP
      output_token: RLUSD
      input_asset: XRP
      output_asset: <usd_asset>
      input_amount: 10.0
      output_amount: 4.9950049950049
      exchange_rate: 0.49950049950048997
      price_impact_percent: 0.0
      venue_fee: 0.0
      mangrove_fee: 0.005
      fee_token: XRP
      total_cost: 10.005
      route: [XRP, RLUSD]
      notes: [<text>]
      expires_at: <time>
    all_quotes:
    - quote_id: <quote_id>
      venue_id: xpmarket
      chain: xrpl
      input_token: XRP
      output_token: RLUSD
      input_asset: XRP
      output_asset: <usd_asset>
      input_amount: 10.0
      output_amount: 4.9950049950049
      exchange_rate: 0.49950049950048997
      price_impact_percent: 0.0
      venue_fee: 0.0
      mangrove_fee: 0.005
      fee_token: XRP
      total_cost: 10.005
      route: [XRP, RLUSD]
      notes: [<text>]
      expires_at: <time>
    quotes_count: 1
    unavailable_venues: []
    network: testnet
    next_actions:
    - tool: dex_swap
      arguments: {quote_id: <quote_id>}
      why: <text>
    sandbox: true

- tool: dex_swap
  by: trader
  arguments: {quote_id: <quote_id>, wallet_seed: <trader_seed>, slippage_percent: 0.5}
  reply:
    operation: {operation_id: <swap_id>, state: done}
    unsigned_transactions: null
    next_actions: []
    swap_id: <swap_id>
    quote_id: <quote_id>
    venue_id: xpmarket
    chain: xrpl
    status: confirmed
    input_token: XRP
    output_token: RLUSD
    input_amount: 10.0
    output_amount: 4.995004995004995
    min_output_amount: 4.970029970029875
    total_cost: 10.005
    mangrove_fee: 0.005
    fee_token: XRP
    fee_owed: false
    tx_hash: <hash>
    error_code: null
    error_message: null
    notes: [<text>]
    created_at: <time>
    confirmed_at: <time>
    network: testnet
    sandbox: true

- tool: dex_swap_status
  by: trader
  arguments: {swap_id: <swap_id>}
  reply:
    operation: {operation_id: <swap_id>, state: done}
    unsigned_transactions: null
    next_actions: []
    swap_id: <swap_id>
    quote_id: <quote_id>
    venue_id: xpmarket
    chain: xrpl
    status: confirmed
    input_token: XRP
    output_token: RLUSD
    input_amount: 10.0
    output_amount: 4.995004995004995
    min_output_amount: 4.970029970029875
    total_cost: 10.005
    mangrove_fee: 0.005
    fee_token: XRP
    fee_owed: false
    tx_hash: <hash>
    error_code: null
    error_message: null
    notes: [<text>]
    created_at: <time>
    confirmed_at: <time>
    network: testnet
    sandbox: true
