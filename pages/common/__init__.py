"""What the pages share: choices, the loaded data, the cache and the widgets."""
