export const leftOver = `
-- Lets "cems status" count what runs have left over without reading a mark for every memory.
create index cems_checks_left_over on cems_checks (memory_id) where stamp is null;
`;
