"""FANToM (Kim et al. 2023): conversations that people join and leave."""
