"""CHAI (Verma et al. 2022): a language model drafts replies, and a critic learnt offline chooses among them."""
