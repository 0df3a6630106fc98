-- A collation that knows the letters of every alphabet, whatever the database's own locale.
-- Servers differ in which they have, so a restore runs this file again in place of the backup's choice.
do $$
declare
    definition text;
begin
    foreach definition in array array[
        'locale = ''C.UTF-8''',
        'provider = builtin, locale = ''C.UTF-8''',
        'locale = ''en_US.UTF-8''',
        'provider = icu, locale = ''und'''
    ] loop
        begin
            execute format('create collation store.unicode (%s)', definition);
            return;
        exception when invalid_parameter_value or invalid_object_definition or feature_not_supported then
            null;
        end;
    end loop;
    raise feature_not_supported using
        message = 'the server has no locale that knows Unicode''s letters',
        hint = 'Install the locale C.UTF-8 or en_US.UTF-8 there.';
end $$;
