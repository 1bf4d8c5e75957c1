"""State that can outlive a call: its permit, cookies, storage, device and known secrets."""
