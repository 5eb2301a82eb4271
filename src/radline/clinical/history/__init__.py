"""What a timeline comes to: each row's course, growth, follow-ups, and what needs attention."""
