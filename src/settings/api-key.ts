export const isUserKey = (key: string): boolean => /^cems_ak_[\da-f]{48}$/.test(key);

/** Part of a user's key, one in quotes, or a variable that nothing expanded. */
export const isMangledKey = (key: string): boolean =>
  !isUserKey(key) &&
  /cems.?ak|ak_[\da-f]{8}|^(cems_?a?|undefined|null)$|^["'`<]|["'`]$|\$[{(]|\{\{|^[$%@][\w:]+[%@]?$/i.test(key);
