"""The Gymnasium and PettingZoo interfaces, written once around any `Game`."""
