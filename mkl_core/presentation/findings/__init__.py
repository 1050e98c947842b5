"""What each study's numbers allow us to say."""
