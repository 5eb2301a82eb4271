"""Chat models and embedders, behind LangChain's interfaces."""
