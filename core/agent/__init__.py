"""What the agent is given: the policy, snapshots, the guard, tools and slash commands."""
