"""Questions across patients: what can be asked of a chart, and what a filter's words mean."""
