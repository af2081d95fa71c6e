"""Escrow in USDC on Base, in Coinbase's AuthCaptureEscrow, with Mangrove's key as its operator."""
