"""What a wallet holds on each chain, and how it sends that."""
