"""The wiki as HTML. The viewer serves these pages, and `export --format html` writes them to a folder."""
