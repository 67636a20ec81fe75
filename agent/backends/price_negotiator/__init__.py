"""The Price Negotiator of "Show, Price and Negotiate", sections 3.3 to 3.7. Importing this loads no torch."""
