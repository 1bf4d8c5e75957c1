"""Where a vendor runs. Places are named everywhere, in addresses, stories and menus, so words and items must agree."""
