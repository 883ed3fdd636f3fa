"""What an evaluation of the vehicle's games gives: its episodes, and all that is made of them."""
