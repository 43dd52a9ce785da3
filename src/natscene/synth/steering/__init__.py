"""The search behind `intermittent` and `like`: steer a texture until it measures as wanted."""
