"""Figures and the report's page. They draw what `analysis` has computed."""
