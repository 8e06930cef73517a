"""How well a similarity constraint tells a kept meaning from a changed one."""
