"""The page that `chipsim serve` shows. Only `server` and what it imports need Bokeh."""
