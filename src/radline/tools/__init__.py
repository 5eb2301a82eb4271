"""What the chat agent can call. The program binds each tool to one patient."""
