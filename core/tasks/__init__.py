"""The pure rules for tasks: what blocks them, the gate, and their life cycle."""
