"""Trains CHAI: fine-tunes the language model, drafts and embeds candidates, and fits the critics."""
