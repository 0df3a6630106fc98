"""A stand-in for the models on the Hugging Face hub."""


def save_tiny_encoder(folder, pieces):
    """An untrained BERT of one layer that knows these word pieces, saved as the hub's models are."""
    import torch
    from tokenizers.implementations import BertWordPieceTokenizer
    from transformers import BertConfig, BertModel

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *pieces]
    torch.manual_seed(1)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    BertModel(BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(folder)
    BertWordPieceTokenizer({piece: n for n, piece in enumerate(pieces)}).save(str(folder / "tokenizer.json"))
    return folder
