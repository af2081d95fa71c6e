- tool: integration_nodes_status
  by: caller
  arguments: {node_type: gpu, limit: 1}
  reply:
    nodes:
    - node_id: <node_id>
      node_type: gpu
      status: online
      region: us-east
      name: east.sandbox.invalid
      specs:
        gpu: a100
        ram_gb: 256.0
        cpu_cores: 64.0
        gpus_available: 8
        gpus:
        - {vendor: nvidia, model: a100, ram: 80Gi, interface: sxm}
    total_online: 2
    total_count: 2
    next_cursor: <cursor>
    network: akash
    source: The Akash Network's provider list, not Nodes.ai. A node is a provider's cluster.
    as_of: <time>
    sandbox: true

- tool: integration_akash_deploy
  by: caller
  arguments:
    akash_api_key: <akash_api_key>
    sdl: |
      version: "2.0"
      services:
        web: {image: "caddy:2", expose: [{port: 80, to: [{global: true}]}]}
      profiles:
        compute:
          small: {resources: {cpu: {units: 1}, memory: {size: 256Mi}, storage: {size: 1Gi}}}
        placement:
          any: {pricing: {small: {denom: uact, amount: 900}}}
      deployment:
        web: {any: {profile: small, count: 1}}
    wallet_address: <akash_address>
    budget_akt: 5
  reply:
    deployment_id: <deployment_id>
    status: active
    waiting_for: null
    closed_for_no_bids: false
    provider: <provider_address>
    cost_per_block_akt: 2.0e-06
    estimated_monthly_akt: 0.876586
    estimated_monthly_usd: 1.753172
    akt_price_usd: 2.0
    escrow_usd: 0.5
    spent_usd: 0.0
    payer_address: <payer_address>
    budget:
      budget_akt: 5.0
      budget_usd: 10.0
      runtime_limit_hours: 3787
      auto_top_up_stopped: true
      exceeded: false
      enforcement: <text>
    leases:
    - group: 1
      provider: <provider_address>
      state: active
      cost_per_block_usd: 4.0e-06
      workload:
        services:
          web:
            available: 1
            total: 1
            uris: [<workload_host>]
        forwarded_ports: {}
        ips: {}
    network: testnet
    next_actions:
    - tool: integration_akash_status
      arguments: {deployment_id: <deployment_id>, network: testnet}
      why: <text>
    - '...'
    sandbox: true

- tool: integration_akash_status
  by: caller
  arguments: {akash_api_key: <akash_api_key>, deployment_id: <deployment_id>}
  reply:
    deployment_id: <deployment_id>
    status: active
    waiting_for: null
    closed_for_no_bids: false
    provider: <provider_address>
    cost_per_block_akt: 2.0e-06
    estimated_monthly_akt: 0.876586
    estimated_monthly_usd: 1.753172
    akt_price_usd: 2.0
    escrow_usd: 0.5
    spent_usd: 0.0
    payer_address: <payer_address>
    budget:
      budget_akt: 5.0
      budget_usd: 10.0
      runtime_limit_hours: 3787
      auto_top_up_stopped: true
      exceeded: false
      enforcement: <text>
    leases:
    - group: 1
      provider: <provider_address>
      state: active
      cost_per_block_usd: 4.0e-06
      workload:
        services:
          web:
            available: 1
            total: 1
            uris: [<workload_host>]
        forwarded_ports: {}
        ips: {}
    network: testnet
    next_actions:
    - tool: integration_akash_status
      arguments: {deployment_id: <deployment_id>, network: testnet}
      why: <text>
    - '...'
    sandbox: true

- tool: integration_akash_close
  by: caller
  arguments: {akash_api_key: <akash_api_key>, deployment_id: <deployment_id>}
  reply:
    deployment_id: <deployment_id>
    status: closed
    waiting_for: null
    closed_for_no_bids: false
    provider: <provider_address>
    cost_per_block_akt: 2.0e-06
    estimated_monthly_akt: 0.876586
    estimated_monthly_usd: 1.753172
    akt_price_usd: 2.0
    escrow_usd: 0.0
    spent_usd: 0.0
    payer_address: <payer_address>
    budget:
      budget_akt: 5.0
      budget_usd: 10.0
      runtime_limit_hours: 3787
      auto_top_up_stopped: true
      exceeded: false
      enforcement: <text>
    leases:
    - group: 1
      provider: <provider_address>
      state: closed
      cost_per_block_usd: 4.0e-06
      workload: null
    network: testnet
    next_actions: []
    sandbox: true

- tool: integration_bittensor_query
  by: caller
  arguments:
    subnet_id: 64
    query: What is a mangrove?
    gateway_api_key: <bittensor_gateway_api_key>
  reply:
    subnet_id: 64
    response: What is a mangrove?
    miner_uid: null
    response_time_ms: <number>
    incentive_score: null
    model: sandbox/echo
    finish_reason: stop
    total_tokens: 8
    network: bittensor
    sandbox: true

- tool: integration_fetch_discover
  by: caller
  arguments: {service_type: weather, query: europe}
  reply:
    agents:
    - agent_address: <agent_address>
      name: Sandbox weather agent, Europe
      description: Forecasts for a named city.
      service_type: null
      protocols: [WeatherProtocol]
      tags: [weather]
      readme_excerpt: "# Sandbox weather agent, Europe\n\nA made-up agent. It takes no messages."
      status: active
      rating: null
      recent_interactions: 0
    total_count: 1
    next_cursor: null
    network: agentverse
    sandbox: true
