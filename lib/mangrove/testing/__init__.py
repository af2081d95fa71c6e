"""For developers who test their own agent against a sandbox."""
