"""Tables as R, spreadsheets and people write them."""
