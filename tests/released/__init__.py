"""What commit 5fbd8c2 released keeps working. The fixtures here come from that commit: never renew them."""
