"""What every other part needs: errors, files, money, text and the two languages."""
