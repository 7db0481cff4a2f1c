"""What each chart shows, and where. `templates/parts/charts.html` draws it."""
