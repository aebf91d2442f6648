"""What users and models are shown, as pure functions of the state."""
