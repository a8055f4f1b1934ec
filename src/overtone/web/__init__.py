"""What the app and the endpoint share as web servers."""
