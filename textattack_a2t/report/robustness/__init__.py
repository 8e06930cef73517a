"""What the robustness report says, from its typed summary and its examples alone. page.py puts it together."""
