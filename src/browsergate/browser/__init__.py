"""Getting a Chromium that is held inside the policy and, apart from that, driving one."""
