"""Looking into a store and acting on it: what the API, dashboard and commands share."""
