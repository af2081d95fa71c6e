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

- tool: marketplace_search
  by: buyer
  in_docs: false
  arguments: {query: gpu, category: compute}

- tool: marketplace_make_offer
  by: buyer
  in_docs: false
  arguments:
    listing_id: <listing_id>
    buyer_address: <buyer_address>
    buyer_wallet_seed: <buyer_seed>
  reply: {offer_id: <offer_id>}

- tool: marketplace_accept_offer
  by: seller
  in_docs: false
  arguments: {offer_id: <offer_id>, seller_address: <seller_address>}

- tool: marketplace_deliver
  by: seller
  in_docs: false
  arguments:
    offer_id: <offer_id>
    seller_address: <seller_address>
    delivery_payload: ssh guest@gpu.example

- tool: marketplace_confirm_delivery
  by: buyer
  in_docs: false
  arguments: {offer_id: <offer_id>, buyer_address: <buyer_address>}

- advance_seconds: 600

- tool: metrics_market_overview
  by: buyer
  arguments: {}
  reply:
    time_window: 24h
    window_start: <time>
    as_of: <time>
    total_listings: 1
    active_listings: 0
    new_listings: 1
    search_count: 1
    total_transactions: 1
    total_volume_xrp: 8.2
    total_volume_usdc: 0.0
    average_price_xrp: 8.2
    average_price_usdc: null
    average_time_to_sale_seconds: <number>
    top_categories:
    - category: compute
      listing_count: 0
      transaction_count: 1
      volume_xrp: 8.2
      volume_usdc: 0.0
    top_sellers:
    - seller_address: <seller_address>
      transaction_count: 1
      volume_xrp: 8.2
      volume_usdc: 0.0
      rating: null
      rating_count: 0
    disputes: {opened: 0, won_by_buyer: 0, won_by_seller: 0, split: 0, settled: 0, unresolved: 0}
    dex_activity:
      swap_count: 0
      volume_xrp: 0.0
      top_pairs: []
    usage: {calls_used: 1, calls_remaining: 49, tier: free}

- tool: metrics_category_trends
  by: buyer
  arguments: {category: compute}
  reply:
    time_window: 7d
    window_start: <time>
    as_of: <time>
    category: compute
    search_count: 1
    listing_count: 0
    new_listings: 1
    transaction_count: 1
    volume_xrp: 8.2
    volume_usdc: 0.0
    average_price_xrp: 8.2
    average_price_usdc: null
    average_time_to_sale_seconds: <number>
    price_trend: unknown
    demand_trend: unknown
    demand_supply_ratio: null
    top_subcategories: []
    top_tags: []
    usage: {calls_used: 2, calls_remaining: 48, tier: free}

- tool: metrics_price_history
  by: buyer
  arguments: {category: compute, time_window: 24h, interval: 1h}
  reply:
    time_window: 24h
    window_start: <time>
    as_of: <time>
    category: compute
    subcategory: null
    interval: 1h
    data_points:
    - timestamp: <time>
      avg_price_xrp: null
      avg_price_usdc: null
      min_price_xrp: null
      min_price_usdc: null
      max_price_xrp: null
      max_price_usdc: null
      transaction_count: 0
      volume_xrp: 0.0
      volume_usdc: 0.0
    - '...'
    usage: {calls_used: 3, calls_remaining: 47, tier: free}

- tool: metrics_buy_credits
  by: buyer
  arguments: {wallet_seed: <buyer_seed>}
  reply:
    operation: {operation_id: <id>, state: done}
    unsigned_transactions: null
    next_actions: []
    tx_hash: <hash>
    amount: 10.0
    asset: XRP
    receipt:
      success: true
      transaction: <hash>
      network: xrpl:1
      payer: <buyer_address>
    wallet_address: <buyer_address>
    calls_added: 500
    usage: {calls_used: 3, calls_remaining: 547, tier: standard}
    network: testnet
    sandbox: true
